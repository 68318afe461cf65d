/** The part of mammoth's document tree that holds text. */
interface Element {
	type: string;
	value?: string;
	checked?: boolean;
	children?: Element[];
}

interface Document extends Element {
	notes: { resolve(reference: Element): { body: Element[] } | null };
}

function textOf(element: Element, document: Document): string {
	const textsOf = (elements = element.children ?? []) =>
		elements.map((child) => textOf(child, document));
	const oneLine = (elements?: Element[]) => textsOf(elements).join('').replace(/\s+/g, ' ').trim();
	switch (element.type) {
		case 'text':
			return element.value!;
		case 'tab':
			return '\t';
		case 'break':
			return '\n';
		case 'checkbox':
			return element.checked ? '[x]' : '[ ]';
		case 'noteReference':
			return ` [${oneLine(document.notes.resolve(element)?.body)}]`;
		case 'tableCell':
			return oneLine();
		case 'tableRow':
			return `${textsOf().join(' | ')}\n`;
		default:
			return textsOf().join('') + (element.type === 'paragraph' ? '\n' : '');
	}
}

/** mammoth's own plain text joins the words around a line break, and loses table rows and notes. */
export async function docxText(buffer: Buffer): Promise<string> {
	const { default: mammoth } = await import('mammoth');
	let text = '';
	const transformDocument = (document: Document) => {
		text = textOf(document, document);
		return { ...document, children: [] };
	};
	await mammoth.convertToHtml({ buffer }, { transformDocument });
	return text;
}
