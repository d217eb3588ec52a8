// The notebook's end of a live view. It follows viewer.js in one module, and talks through the widget.
export default {
  render({ model, el }) {
    const id = String(Math.random()), box = document.createElement("div");
    const [width, height] = model.get("size");
    box.style.cssText = `width:${width}px; max-width:100%; height:${height}px; resize:both; overflow:hidden`;
    box.dataset.lmSuppressShortcuts = "true"; // JupyterLab takes its keys before any element sees them
    el.append(box);

    const send = (message) => model.send({ id, message });
    const connect = () => {
      send("attach");
      viewer.start();
    };
    const viewer = new Viewer(box, { send, connect });
    const hear = (content, buffers) => {
      if (content.id === id) content.news ? viewer.hear(content.news) : viewer.show(buffers[0]);
    };
    const follow = () => (model.get("ending") ? viewer.say(model.get("ending")) : connect());
    model.on("msg:custom", hear);
    model.on("change:ending", follow);
    follow();
    return () => {
      send("detach");
      model.off("msg:custom", hear);
      model.off("change:ending", follow);
      viewer.close();
    };
  },
};
