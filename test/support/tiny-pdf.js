/** A one-page PDF that shows these lines, which must be ASCII without brackets or backslashes. */
function tinyPdf(lines) {
	const content = `BT /F1 12 Tf 16 TL 40 800 Td ${lines.map((line) => `(${line}) '`).join(' ')} ET`;
	const objects = [
		'<< /Type /Catalog /Pages 2 0 R >>',
		'<< /Type /Pages /Kids [3 0 R] /Count 1 >>',
		'<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>',
		`<< /Length ${content.length} >>\nstream\n${content}\nendstream`,
		'<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>',
	];
	let body = '%PDF-1.4\n';
	let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
	for (const [i, object] of objects.entries()) {
		table += `${String(body.length).padStart(10, '0')} 00000 n \n`;
		body += `${i + 1} 0 obj\n${object}\nendobj\n`;
	}
	const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>\nstartxref\n${body.length}\n%%EOF\n`;
	return Buffer.from(body + table + trailer);
}

module.exports = { tinyPdf };
