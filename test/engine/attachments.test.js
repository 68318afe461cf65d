const { tinyDocx, zip } = require('../support/tiny-docx');
const { current, run, sentRequests } = require('./harness');

const PNG = Buffer.from(
	'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
	'base64',
);
const JPEG = Buffer.from('ffd8ffe000104a464946000101', 'hex');
const PDF = '%PDF-1.4\n%%EOF';
const ZIP = zip({ 'a.txt': 'a' });

const file = (content, mimeType, fileName = 'scan') => ({
	data: Buffer.from(content).toString('base64'),
	mimeType,
	fileName,
});
const row = (binary, id = 0) => ({ json: { text: `row ${id}` }, binary });
const runWith = (binaryPropertyName, binaries, parameters) =>
	run({ ...parameters, options: { binaryPropertyName } }, [], { items: binaries.map(row) });
const errors = (json) => json.map(({ llmBatch }) => llmBatch.error);
const sentFiles = () => sentRequests().map(({ attachments }) => attachments);

test('the type of a file comes from its bytes', async () => {
	const cases = [
		[file(PNG, 'application/octet-stream'), 'image/png'],
		[file(PNG, 'image/jpeg'), 'image/png'],
		[file(PNG, 'text/plain'), 'image/png'],
		[file(JPEG, 'image/pjpeg'), 'image/jpeg'],
		[file(PDF, undefined), 'application/pdf'],
		[file(PDF, 'image/png'), 'application/pdf'],
	];
	await runWith(
		'data',
		cases.map(([data]) => ({ data })),
	);
	expect(sentFiles()).toMatchObject(cases.map(([, mimeType]) => [{ mimeType }]));
});

describe('the text of a file', () => {
	const cases = [
		[file('Grüße 😀', 'text/plain'), 'Grüße 😀'],
		[file('\ufeffa;b\r\n1;2', 'application/vnd.ms-excel'), 'a;b\r\n1;2'],
		[file('GIFT CARDS,BMI', 'text/csv'), 'GIFT CARDS,BMI'],
		[file('# {{ 1+1 }}', 'application/octet-stream'), '# {{ 1+1 }}'],
		[file('{"a":1}', 'application/json'), '{"a":1}'],
		[
			file(
				tinyDocx('R&D, Main St 12\n10115 Berlin', [
					['a', '', 'c'],
					['1', '2', '3'],
				]),
				'application/zip',
			),
			'R&D, Main St 12\n10115 Berlin\na |  | c\n1 | 2 | 3\n',
		],
	];

	test.each([
		{},
		{ provider: 'anthropic', model: 'claude-haiku-4-5' },
		{ provider: 'gemini', model: 'gemini-2.5-flash' },
		{ provider: 'custom', model: 'mistral-small-latest' },
	])('goes with the prompt on %j', async (parameters) => {
		await runWith(
			'data',
			cases.map(([data]) => ({ data })),
			parameters,
		);
		expect(sentRequests().map(({ prompt }) => prompt)).toEqual(
			cases.map(([, text], id) => `row ${id}\n\n<file name="scan">\n${text}\n</file>`),
		);
	});

	test('is embedded as it is, and an image fails its row', async () => {
		const parameters = {
			outputType: 'embedding',
			model: 'text-embedding-3-small',
			prompt: 'Notes',
		};
		const binaries = [{ data: file('Hello', 'text/plain') }, { data: file(PNG, 'image/png') }];
		const { json } = await runWith('data', binaries, parameters);
		expect(errors(json)).toEqual([null, expect.stringContaining('is image/png')]);
		expect(sentRequests()).toMatchObject([{ prompt: 'Notes\n\nHello' }]);
	});

	test('is never guessed at', async () => {
		const bad = [
			[file(Buffer.from('Grüße', 'latin1'), 'text/csv'), 'not text in UTF-8'],
			[file(Buffer.from('\ufeffHello', 'utf16le'), 'text/plain'), 'not text in UTF-8'],
			[file(Buffer.from('Hello', 'utf16le'), 'text/plain'), 'not text in UTF-8'],
			[file(tinyDocx('Hello').subarray(0, -30), ''), 'cannot be read'],
			[file(tinyDocx(''), ''), 'holds no text'],
			[file(ZIP, 'image/png'), 'is application/zip'],
			[file('<title>Sign in', 'text/html', 'invoice.pdf'), 'holds text: <title>Sign in'],
			[file('{"error":1}', 'application/json', 'scan.JPG'), 'holds text'],
		];
		const { json } = await runWith('data', [
			...bad.map(([data]) => ({ data })),
			{ data: file('ok') },
		]);
		expect(errors(json)).toEqual([...bad.map(([, words]) => expect.stringContaining(words)), null]);
	});
});

describe('Attachment Fields', () => {
	test('match a pattern in order, and leave out what cannot be sent with a warning', async () => {
		const mail = {
			attachment_10: file(PDF),
			attachment_2: file(PNG),
			attachment_3: file(ZIP, '', 'a.zip'),
			logo: file(JPEG),
		};
		const { json, messages } = await runWith('attachment_*', [mail, undefined]);
		expect(errors(json)).toEqual([null, null]);
		expect(sentFiles()).toMatchObject([[{ kind: 'image' }, { kind: 'pdf' }], []]);
		expect(messages).toEqual([expect.stringMatching(/left out: 1.*a\.zip/)]);
	});

	test('buy no row that has neither a file nor text of its own', async () => {
		const binaries = [{ a1: file(PNG) }, undefined, { a1: file(ZIP) }];
		const { json } = await runWith('a*', binaries, { prompt: 'Describe this' });
		expect(json.map(({ llmBatch }) => llmBatch.status)).toEqual(['success', 'skipped', 'error']);
	});

	test('leave a file out only if another file went', async () => {
		const latin1 = file(Buffer.from('Grüße', 'latin1'), 'text/plain', 'disclaimer.txt');
		const signIn = file('<title>Sign in', 'text/html', 'invoice.pdf');
		const { json } = await runWith('a*', [
			{ a1: file(ZIP) },
			{ a1: file(PDF), a2: latin1 },
			{ a1: file(PNG), a2: signIn },
		]);
		expect(json.map(({ llmBatch }) => llmBatch.status)).toEqual(['error', 'success', 'error']);
	});

	test.each(['a; b', 'a,b,a', 'a\nb', '=["a", "b"]'])('are split in %j', async (names) => {
		await runWith(names, [{ a: file(PNG), b: file(PDF) }]);
		expect(sentFiles()).toMatchObject([[{ kind: 'image' }, { kind: 'pdf' }]]);
	});

	test.each(['dtaa', 'file_*'])(
		'are refused as %s, with the name that the rows have',
		async (names) => {
			const { error } = await runWith(names, [{ data: file(PNG) }]);
			expect([error?.message, error.description]).toEqual([
				expect.stringContaining(names),
				expect.stringContaining('data'),
			]);
			expect(current.vendor.calls).toEqual([]);
		},
	);

	test('answer base64 with a short error', async () => {
		const rows = [{ text: 'one', scan: PNG.toString('base64').repeat(1000) }];
		const { json, error } = await run(
			{ options: { binaryPropertyName: '={{ $json.scan }}' } },
			rows,
		);
		const told = error ? `${error.message} ${error.description}` : errors(json)[0];
		expect(told).toContain("not a file's content");
		expect(told.length).toBeLessThan(400);
	});
});

test.each(['attachmentUrls', 'binaryPropertyName'])(
	"%s takes a table's list of files",
	async (option) => {
		const files = [
			{ id: 'att1', url: 'https://example.com/a', type: 'application/pdf' },
			{ id: 'att2', url: 'https://example.com/b', type: 'image/png' },
			{ id: 'att3', url: 'https://example.com/c', type: 'video/mp4' },
		];
		const rows = [files, JSON.stringify(files)].map((Files, id) => ({ text: `row ${id}`, Files }));
		const { messages } = await run({ options: { [option]: '={{ $json.Files }}' } }, rows);
		const sent = [
			{ kind: 'pdf', url: files[0].url },
			{ kind: 'image', url: files[1].url },
		];
		expect(sentFiles()).toMatchObject([sent, sent]);
		expect(messages).toEqual([expect.stringMatching(/left out: 2.*video\/mp4/)]);
	},
);

test('URLs are split at a semicolon before another URL', async () => {
	const urls = ['https://example.com/a;v=1.png', 'https://example.com/b.png'];
	await run({ options: { attachmentUrls: urls.join('; ') } }, [{ text: 'one' }]);
	expect(sentFiles()).toMatchObject([urls.map((url) => ({ url }))]);
});

test("a row fails if no file of its table's list can be sent", async () => {
	const Files = [{ url: 'https://example.com/cv', type: 'application/msword' }];
	const options = { attachmentUrls: '={{ $json.Files }}' };
	const { json } = await run({ options }, [{ text: 'one', Files }]);
	expect(errors(json)).toEqual([expect.stringContaining('application/msword')]);
});
