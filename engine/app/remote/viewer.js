// Shows raywalk's frames on a canvas and sends its keys and mouse back. messages.py checks the other end.

const HEADER_BYTES = 8;
const MAX_SIDE = 8192, MAX_PIXELS = 3840 * 2400, MAX_TEXT = 200, MAX_WHEEL = 20;
const SHARP_PIXELS = 2560 * 1440; // a dense screen gets its own pixels up to this many
const PLACES = {
  Minus: "-", Equal: "=", BracketLeft: "[", BracketRight: "]", Backslash: "\\", Semicolon: ";", Quote: "'",
  Backquote: "`", Comma: ",", Period: ".", Slash: "/", ControlLeft: "ctrl", ControlRight: "ctrl",
  NumpadEnter: "enter", NumpadAdd: "keypad+", NumpadSubtract: "keypad-", NumpadMultiply: "keypad*",
  NumpadDivide: "keypad/", NumpadDecimal: "keypad.",
};
const OWN_CHORDS = new Set("abcsyz"); // with Ctrl or Cmd; the others stay the browser's

const clamp = (value, limit) => Math.max(-limit, Math.min(value, limit));
const modifiers = (event) => ({ shift: event.shiftKey, ctrl: event.ctrlKey, alt: event.altKey, meta: event.metaKey });
const placeOf = (code) =>
  PLACES[code] ??
  code.replace(/^(Key|Digit|Arrow)|(?<=Shift|Alt)(Left|Right)$/, "").replace("Numpad", "keypad").toLowerCase();

export class Viewer {
  #send;
  #banner = document.createElement("div");
  #context;
  #drawing = Promise.resolve();
  #steering = false;
  #replaced = false;
  #wheel = 0;
  #spare = [0, 0]; // motion of less than a pixel
  #stop = new AbortController();
  #sizes = new ResizeObserver(() => this.#sendSize());
  canvas = document.createElement("canvas");

  constructor(parent, { send, connect }) {
    this.#send = send;
    const { canvas } = this;
    this.#context = canvas.getContext("2d", { alpha: false });
    canvas.tabIndex = 0;
    canvas.style.cssText = "display:block; width:100%; height:100%; outline:none; touch-action:none";
    this.#banner.style.cssText = `position:absolute; left:50%; top:50%; translate:-50% -50%; padding:14px 20px;
      border:1px solid #ffc466; border-radius:8px; background:#11141b;
      color:#e8ebf0; font:15px system-ui; pointer-events:none`;
    this.#banner.role = "status";
    parent.style.position = "relative";
    parent.append(canvas, this.#banner);
    this.say("Connecting…");

    const on = (target, name, handle) =>
      target.addEventListener(name, handle, { signal: this.#stop.signal, passive: false });
    for (const name of ["keydown", "keyup"]) on(canvas, name, (event) => this.#key(event));
    on(canvas, "pointerdown", (event) => document.pointerLockElement || canvas.setPointerCapture(event.pointerId));
    on(canvas, "mousedown", (event) => (this.#replaced ? connect() : this.#button(event, true)));
    on(canvas, "mouseup", (event) => this.#button(event, false));
    on(canvas, "pointermove", (event) => this.#move(event));
    on(canvas, "wheel", (event) => this.#scroll(event));
    on(canvas, "pointerleave", () => send({ type: "leave" }));
    for (const type of ["focus", "blur"]) on(canvas, type, () => send({ type }));
    on(canvas, "contextmenu", (event) => {
      event.preventDefault();
      event.stopPropagation();
    });
    on(document, "paste", (event) => {
      const text = event.clipboardData.getData("text").trim().slice(0, MAX_TEXT);
      if (document.activeElement === canvas) send({ type: "text", text });
    });
    on(document, "visibilitychange", () => this.#sendVisibility());
    on(document, "pointerlockchange", () => {
      if (this.#steering && !this.#locked) send({ type: "unlock" });
      else this.#lock();
    });
    this.#sizes.observe(canvas);
  }

  // A connection has opened.
  start() {
    this.#replaced = false;
    this.say("");
    this.#sendSize();
    this.#sendVisibility();
    if (document.activeElement === this.canvas) this.#send({ type: "focus" });
  }

  close() {
    this.#stop.abort();
    this.#sizes.disconnect();
  }

  say(text) {
    this.#banner.textContent = text;
    this.#banner.hidden = !text;
    if (text) this.hear({ steering: false });
  }

  hear(news) {
    if ("steering" in news) {
      this.#steering = news.steering;
      this.#lock();
    }
    if (news.copy) navigator.clipboard?.writeText(news.copy).catch(() => {}); // the terminal has it too
    if (news.replaced) {
      this.#replaced = true;
      this.say("This view is open somewhere else. Click to bring it here.");
    }
  }

  // Images are decoded side by side, and drawn in order, as one may patch the one before.
  show(packet) {
    const [left, top, width, height] = [0, 2, 4, 6].map((at) => packet.getUint16(at, true));
    const bytes = new Uint8Array(packet.buffer, packet.byteOffset + HEADER_BYTES, packet.byteLength - HEADER_BYTES);
    const decoded = createImageBitmap(new Blob([bytes]), { colorSpaceConversion: "none" });
    this.#drawing = this.#drawing
      .then(() => decoded)
      .then((image) => {
        if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
        this.#context.drawImage(image, left, top);
        image.close();
      })
      .catch(console.error)
      .then(() => this.#send({ type: "ack" }));
  }

  get #locked() {
    return document.pointerLockElement === this.canvas;
  }

  // A browser refuses without a recent key or click, so each of those tries again.
  #lock() {
    if (this.#steering && !this.#locked) this.canvas.requestPointerLock()?.catch(() => {});
    if (!this.#steering && this.#locked) document.exitPointerLock();
  }

  #sendVisibility() {
    this.#send({ type: document.hidden ? "hidden" : "shown" });
  }

  #sendSize() {
    const { width, height } = this.canvas.getBoundingClientRect();
    if (!width || !height) return;
    const within = (pixels) => Math.sqrt(pixels / (width * height));
    const sharp = Math.min(devicePixelRatio, Math.max(within(SHARP_PIXELS), 1));
    const ratio = Math.min(sharp, 0.99 * within(MAX_PIXELS), MAX_SIDE / Math.max(width, height));
    this.#send({ type: "size", size: [width, height].map((side) => Math.max(Math.round(side * ratio), 1)) });
  }

  #key(event) {
    const down = event.type === "keydown", isCharacter = [...event.key].length === 1;
    const isChord = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph") && isCharacter;
    event.stopPropagation(); // a notebook has shortcuts of its own
    const letter = event.key < "\x80" ? event.key.toLowerCase() : placeOf(event.code);
    if (down && (event.key === "F11" || (isChord && !OWN_CHORDS.has(letter)))) return;
    event.preventDefault();
    if (event.key === "Escape" && down && this.#locked) return this.#send({ type: "unlock" });
    // With Shift, a sign is not the one that names its key.
    const isLabel = isCharacter && (!event.shiftKey || event.key.toLowerCase() !== event.key.toUpperCase());
    const label = isLabel ? event.key : "";
    this.#send({ type: "key", down, place: placeOf(event.code), label, repeat: event.repeat, ...modifiers(event) });
    if (down && isCharacter && !isChord) this.#send({ type: "text", text: event.key });
    if (down) this.#lock();
  }

  #at(event) {
    const box = this.canvas.getBoundingClientRect(), scale = this.canvas.width / box.width;
    return [event.clientX - box.left, event.clientY - box.top].map((part) => clamp(Math.floor(part * scale), MAX_SIDE));
  }

  #button(event, down) {
    if (event.button > 2) return;
    event.preventDefault();
    this.canvas.focus({ preventScroll: true });
    this.#send({ type: "button", down, button: event.button + 1, at: this.#at(event), ...modifiers(event) });
    if (down) this.#lock();
  }

  #move(event) {
    const scale = this.#steering ? 1 : this.canvas.width / this.canvas.clientWidth;
    const exact = [event.movementX, event.movementY].map((part, axis) => part * scale + this.#spare[axis]);
    const by = exact.map((part) => clamp(Math.round(part), MAX_SIDE));
    this.#spare = exact.map((part) => part - Math.round(part));
    const buttons = [1, 4, 2].map((bit) => Boolean(event.buttons & bit));
    this.#send({ type: "move", at: this.#at(event), by, buttons, ...modifiers(event) });
  }

  // Until the canvas is clicked, the wheel scrolls the notebook around it.
  #scroll(event) {
    if (document.activeElement !== this.canvas) return;
    event.preventDefault();
    const by = clamp(-event.deltaY / [100, 3, 1][event.deltaMode], MAX_WHEEL - 1);
    const steps = Math.trunc((this.#wheel += by));
    this.#wheel -= steps;
    this.#send({ type: "wheel", steps, by });
  }
}
