// Connects the viewer to the server that this page came from, and again whenever the line drops.
import { Viewer } from "./viewer.js";

const RETRY_MS = 500;
let socket;

const viewer = new Viewer(document.body, {
  send: (message) => socket?.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message)),
  connect,
});

function connect() {
  if (socket) {
    socket.onclose = socket.onmessage = null;
    socket.close();
  }
  const secret = location.hash.slice(1);
  if (!secret) return viewer.say("Open the whole address that raywalk printed, with the secret after the #.");
  const own = (socket = new WebSocket(`ws://${location.host}/stream?${encodeURIComponent(secret)}`));
  socket.binaryType = "arraybuffer";
  socket.onopen = () => viewer.start();
  socket.onmessage = ({ data }) => {
    if (typeof data !== "string") return viewer.show(new DataView(data));
    const news = JSON.parse(data);
    viewer.hear(news);
    if (news.title) document.title = news.title;
    if (news.replaced) {
      socket.onclose = null;
      socket.close();
    }
  };
  socket.onclose = () => {
    viewer.say("No connection. Trying again… If raywalk was started anew, open its new address.");
    setTimeout(() => socket === own && connect(), RETRY_MS);
  };
}

addEventListener("hashchange", connect);
viewer.canvas.focus();
connect();
