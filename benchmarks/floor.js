// The least that a scatter widget can do: one colour, no axes, no blending. A drag pans.
const [WIDTH, HEIGHT, SIDE] = [640, 480, 400];

function render({ model, el }) {
  const canvas = Object.assign(el.appendChild(document.createElement("canvas")), { width: WIDTH, height: HEIGHT });
  const context = canvas.getContext("2d");
  const image = context.createImageData(WIDTH, HEIGHT);
  const pixels = new Uint32Array(image.data.buffer);
  let [places, left, top, isQueued] = [null, 120, 40, false];
  const paint = (xy, x0, y0) => {
    isQueued = false;
    pixels.fill(0xffffffff);
    for (let i = 0; i < xy.length; i += 2) {
      const x = (xy[i] * SIDE + x0) | 0;
      const y = ((1 - xy[i + 1]) * SIDE + y0) | 0;
      if (x < 1 || y < 1 || x > WIDTH - 2 || y > HEIGHT - 2) continue;
      for (let k = (y - 1) * WIDTH + x, line = 0; line < 3; line++, k += WIDTH) {
        pixels[k - 1] = pixels[k] = pixels[k + 1] = 0xffff00ff | 0;
      }
    }
    context.putImageData(image, 0, 0);
  };
  const draw = () => {
    if (!isQueued) requestAnimationFrame(() => paint(places, left, top));
    isQueued = true;
  };
  const load = () => {
    const { buffer, byteOffset: start, byteLength: size } = model.get("places");
    places = start % 4 ? new Float32Array(buffer.slice(start, start + size)) : new Float32Array(buffer, start, size / 4);
    draw();
  };
  model.on("change:places", load);
  load();
  canvas.onpointermove = ({ buttons, movementX, movementY }) => {
    if (!buttons) return;
    [left, top] = [left + movementX, top + movementY];
    draw();
  };
}

export default { render };
