// Repairs the MP4 files that WebKit records on Linux.

const HEADER_BYTES = 8;

/**
 * It writes the last fragment's index twice, and the last second then decodes as noise or not at
 * all. This drops each box of the file that equals the one before it.
 * @param {Blob} blob
 */
export async function withoutRepeatedBoxes(blob) {
  const bytes = new Uint8Array(await blob.arrayBuffer());
  const [view, boxes] = [new DataView(bytes.buffer), [bytes.subarray(0, 0)]];
  let at = 0;
  while (at + HEADER_BYTES <= bytes.length && view.getUint32(at) >= HEADER_BYTES) {
    const [box, last] = [bytes.subarray(at, at + view.getUint32(at)), boxes[boxes.length - 1]];
    if (box.length !== last.length || box.some((byte, place) => byte !== last[place]))
      boxes.push(box);
    at += box.length;
  }
  return new Blob([...boxes, bytes.subarray(at)], { type: blob.type });
}
