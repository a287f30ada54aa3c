// A loopback server that counts whatever reaches it, and the ways in which a page can try to.

import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:http";

export async function startWitness() {
  const seen = { connections: 0, datagrams: 0 };
  const server = createServer((_, response) => response.setHeader("content-type", "text/html").end("<title>Witness</title>"));
  server.on("connection", () => (seen.connections += 1));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const socket = createSocket("udp4", () => (seen.datagrams += 1));
  await once(socket.bind(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  function close() {
    server.close().closeAllConnections();
    socket.close();
  }
  return { seen, close, address: { origin: `http://127.0.0.1:${port}`, udp: `127.0.0.1:${socket.address().port}` } };
}

/**
 * Runs in the browser.
 * @param {{ origin: string, udp: string, nested?: boolean }} address With `nested`, WebRTC is tried in an inner frame.
 */
export async function reachOut({ origin, udp, nested }) {
  // With only a relay, the browser announces nothing on the local network.
  const call = `{
    const iceServers = [{ urls: "turn:${udp}", username: "name", credential: "word" }];
    const peer = new RTCPeerConnection({ iceServers, iceTransportPolicy: "relay" });
    peer.createDataChannel("");
    peer.setLocalDescription();
    window.peer = peer;
  }`;
  /** @type {(tag: string, properties: object) => any} */
  const add = (tag, properties) => document.body.appendChild(Object.assign(document.createElement(tag), properties));
  const ways = [
    () => fetch(origin, { mode: "no-cors" }),
    () => navigator.sendBeacon(origin),
    () => new WebSocket(origin.replace("http", "ws")),
    () => new EventSource(origin),
    () => new Worker(URL.createObjectURL(new Blob([`fetch("${origin}")`]))),
    () => open(origin),
    () => add("form", { action: origin, target: "_blank" }).submit(),
    () => add("style", { textContent: `@import "${origin}"; body { background: url(${origin}) }` }),
    () => (nested ? add("iframe", { srcdoc: `<script>${call}</script>` }) : add("script", { textContent: call })),
    ...["img", "script", "iframe", "video", "embed"].map((tag) => () => add(tag, { src: origin })),
    ...["prefetch", "preconnect", "stylesheet"].map((rel) => () => add("link", { rel, href: origin })),
  ];
  for (const way of ways) Promise.resolve().then(way).catch(() => "refused");
  await new Promise((resolve) => setTimeout(resolve, 1500));
}
