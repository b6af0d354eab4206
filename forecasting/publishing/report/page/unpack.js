// Reads what packing.py wrote. A view's numbers are put together only when it is opened.

async function unpack(text) {
  const letters = atob(text), packed = new Uint8Array(letters.length);
  for (let at = 0; at < letters.length; at++) packed[at] = letters.charCodeAt(at);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const split = bytes.indexOf(10);
  const data = JSON.parse(new TextDecoder().decode(bytes.subarray(0, split)));
  const planes = bytes.subarray(split + 1), count = planes.length / 8, number = new DataView(new ArrayBuffer(8));
  const numberAt = (at) => {
    for (let plane = 0; plane < 8; plane++) number.setUint8(plane, planes[plane * count + at]);
    return number.getFloat64(0, true);
  };
  let offset = 0;
  for (const line of data.lines) {
    line.offset = offset;
    offset += line.length * data.keys.length;
  }
  // One view's lines of a kind, without those that are empty.
  data.read = (view, kind) =>
    data.lines
      .filter((line) => line.kind === kind)
      .map(({ label, start, length, offset }) => ({ label, start, y: Array.from({ length }, (_, at) => numberAt(offset + view * length + at)) }))
      .filter(({ y }) => y.some(known));
  return data;
}
