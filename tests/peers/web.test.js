// The browser's manager in Chromium, against the real binary. Each test builds on those before it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, it } from "node:test";
import { fileURLToPath } from "node:url";

import { openManager } from "./web/manager.js";
import { reachOut, startWitness } from "./web/witness.js";

const MARKUP = "<img src=x onerror=alert(1)>";
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";
const beside = (path) => fileURLToPath(new URL(path, import.meta.url));

const { link, context, plugpen, write, close } = await openManager();
const witness = await startWitness();
const page = await context.newPage();
const [main, dialog] = [page.getByRole("main"), page.getByRole("dialog")];
const mishaps = [];
page.on("dialog", (alert) => mishaps.push(alert.message()) && alert.dismiss());
page.on("pageerror", (error) => error.stack?.includes("page/") && mishaps.push(error.stack));
afterEach(() => assert.deepEqual(mishaps.splice(0), []));
after(() => close().finally(witness.close));

const json = (...words) => JSON.parse(plugpen(...words, "--json"));
const listed = (id) => json("list").find((plugin) => plugin.id === id);
const visit = (path) => page.goto(`${link.origin}/#/${path}`);
const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
const sees = (text, within = main) => within.getByText(text).first().waitFor();
const place = (name, within = main) => within.getByRole("group", { name, exact: true });
// By its tag: a dialog loses its role a moment before the page hears that it closed.
const dialogGone = () => page.locator("dialog").waitFor({ state: "detached" });

async function confirm(name) {
  await press(name, dialog);
  await dialogGone();
}

async function review(source) {
  await visit("plugins");
  await press("Install a plugin");
  await page.getByLabel("Source").fill(source);
  await press("Review");
}

/** The fixture's component, with settings and these permissions. */
function writeDigest(version, permissions) {
  const component = JSON.parse(readFileSync(beside("fixture/kimi.plugin.json")))["x-plugpen"];
  const properties = { limit: { type: "number", maximum: 50 }, label: { type: "string" }, token: { type: "string", secret: true } };
  const secrets = { token: { origin: witness.address.origin, header: "Authorization", value: "Bearer {}" } };
  const extension = { ...component, settings: { schema: { type: "object", properties } }, permissions: { network: [witness.address.origin], secrets, ...permissions } };
  return write("digest", {
    "kimi.plugin.json": { name: "digest", version, "x-plugpen": extension },
    "plugin.wasm": readFileSync(beside("fixture/plugin.wasm")),
  });
}

it("needs its link, takes the token out of the address, and survives a reload", async () => {
  assert.equal((await page.goto(link.origin)).status(), 401);
  await sees("This page needs its link");
  await page.goto(`${link.origin}/?token=wrong`);
  await sees("This page needs its link");

  await page.goto(link.href);
  await sees("No plugins yet");
  assert.equal(page.url(), `${link.origin}/`);
  await page.reload();
  await sees("No plugins yet");
  assert.deepEqual(await context.cookies(), []);
});

it("installs only after a review, and keeps a source that was refused", async () => {
  const folder = writeDigest("1.0.0", {});
  await review(`${folder}-missing`);
  await sees("digest-missing", dialog.getByRole("alert"));
  assert.equal(await page.getByLabel("Source").inputValue(), `${folder}-missing`);

  await page.getByLabel("Source").fill(folder);
  await press("Review");
  await sees(witness.address.origin, place("Network", dialog));
  await sees("No access", place("Storage", dialog));
  assert.equal(listed("digest"), undefined);
  await confirm("Allow and install");
  assert.equal(listed("digest").enabled, true);
});

it("keeps a rejected form, and never shows a secret again", async () => {
  await visit("plugins/digest/settings");
  const [limit, label, token] = ["limit", "label", /^token/].map((name) => page.getByLabel(name));
  await limit.fill("900");
  await label.fill("weekly");
  await token.fill("hunter2-hunter2");
  await press("Save");
  await sees("50", main.getByRole("alert"));
  assert.deepEqual(await Promise.all([limit, label, token].map((input) => input.inputValue())), ["900", "weekly", "hunter2-hunter2"]);
  assert.equal(await page.locator(":focus").getAttribute("aria-invalid"), "true");
  assert.doesNotMatch(plugpen("settings", "digest"), /weekly/);

  await limit.fill("20");
  await press("Save");
  await page.getByPlaceholder("Saved. Type to replace it").waitFor();
  assert.match(plugpen("settings", "digest"), /weekly[^]*20/);
  assert.equal(await token.inputValue(), "");
});

it("shows what an update changes, and rolls it back", async () => {
  writeDigest("2.0.0", { storage: true });
  await press("Check for an update");
  await sees("New", place("Storage", dialog));
  await sees("+ keep data in a private folder", dialog);
  await confirm("Allow and update");
  assert.equal(listed("digest").version, "2.0.0");
  await press("Roll back…");
  await confirm("Roll back");
  assert.equal(listed("digest").version, "1.0.0");
});

it("shows a refusal in the timeline, and grants and revokes", async () => {
  write("workspace", { "other.txt": "the other file" });
  const readOther = () => plugpen("call", "digest", "read_beside", '{"file": "notes.txt", "name": "other.txt"}');
  assert.throws(readOther);
  plugpen("call", "digest", "echo", '{"text": "hello"}');
  await visit("audit");
  await sees("echo");
  await page.getByLabel("Calls").selectOption("With refusals");
  await main.getByText("echo").waitFor({ state: "detached" });
  await main.getByText(/Refused reading .*other\.txt/).click();
  await sees("plugpen grant digest");

  await visit("plugins/digest/access");
  await press("Grant…");
  await page.getByLabel("Which").fill("other.txt");
  await confirm("Grant");
  assert.match(readOther(), /the other file/);
  await press("Check for an update");
  await sees(/As you granted.*other\.txt/, place("Files", dialog));
  await confirm("Cancel");
  await place("Files").getByRole("button", { name: /Revoke.*other\.txt/ }).click();
  await confirm("Revoke");
  assert.throws(readOther);
});

it("switches a plugin off in one workspace", async () => {
  await visit("plugins/digest/scopes");
  await page.getByLabel("This workspace").selectOption("Off");
  await sees("Not in use");
  assert.equal(listed("digest").enabled, false);
  assert.equal(json("list", "--workspace", write("elsewhere", { file: "" }))[0].enabled, true);
});

it("does not widen one workspace's switch by turning it off and on", async () => {
  await page.getByLabel("This workspace").selectOption("On");
  await sees(/^In use/);
  for (const isOn of [false, true]) {
    await page.getByRole("switch", { checked: !isOn }).click();
    await page.getByRole("switch", { checked: isOn }).waitFor();
  }
  await sees(/^In use/);
  assert.equal(json("list", "--workspace", write("elsewhere", {}))[0].enabled, false);
  plugpen("disable", "digest");
});

it("installs with full access only after an agreement of its own", async () => {
  await review(beside("web/desk"));
  await sees("Full access is not a sandbox", dialog);
  await press("Trust and install");
  await page.locator("input:invalid:focus").waitFor();
  assert.equal(listed("desk"), undefined);
  await page.getByLabel("I trust desk with all of my rights").check();
  await confirm("Trust and install");
  assert.equal(listed("desk").access, "full");
});

it("lets a theme colour the page, but not a warning", async () => {
  const FOG = "rgb(238, 238, 238)";
  const colourOf = (locator) => locator.first().evaluate((element) => getComputedStyle(element).color);
  await sees("What it adds");
  await page.getByLabel("Theme").selectOption("Fog (desk)");
  assert.equal(await colourOf(main.getByRole("heading")), FOG);
  assert.doesNotMatch(await page.locator("html").getAttribute("style"), /url/);
  assert.notEqual(await colourOf(main.getByText("not a sandbox")), FOG);
  await review(write("runner", { "kimi.plugin.json": { name: "runner", hooks: [{ event: "Stop", command: "true" }] } }));
  assert.notEqual(await colourOf(dialog.getByText("Full access is not a sandbox")), FOG);
  await confirm("Cancel");
  await page.getByLabel("Theme").selectOption("Dark theme");
  assert.equal(await colourOf(main.getByRole("heading")), "rgb(232, 235, 239)");
});

it("bridges a panel, which reaches neither the token nor the network", async () => {
  await visit("panels");
  await page.getByRole("link", { name: "Board" }).click();
  await sees("0:true:;1:true:greet board from the panel;2:false:;", page.frameLocator("iframe"));
  const [, frame] = page.frames();

  const found = await frame.evaluate(() => {
    const looks = [() => document.baseURI, () => document.referrer, () => name, () => sessionStorage.length, () => parent.sessionStorage.length, () => parent.location.href];
    return Promise.all(looks.map((look) => Promise.resolve().then(look).catch((error) => error.name)));
  });
  assert.deepEqual(found, [`${link.origin}/frame`, "", "", "SecurityError", "SecurityError", "SecurityError"]);

  await page.evaluate(() => postMessage({ channel: "kiki.panel.v1", kind: "request", id: 9, method: "plugin.settings.patch", values: { note: "forged" } }, "*"));
  await frame.evaluate(reachOut, witness.address);
  await frame.evaluate(({ origin }) => location.assign(origin), witness.address);
  await sees("The panel was closed");

  // Chromium may answer this attempt by ending the frame's process, so it has a tab of its own.
  const spare = await context.newPage();
  await spare.goto(`${link.href}#/panels/desk/board`);
  await sees("2:false", spare.frameLocator("iframe"));
  await spare.frames()[1].evaluate(reachOut, { ...witness.address, nested: true }).catch((error) => assert.match(error.message, /crashed/));
  assert.deepEqual(witness.seen, { connections: 0, datagrams: 0 });
  assert.match(plugpen("settings", "desk"), /from the panel/);

  // The same attempts from an ordinary page do arrive, so the silence above means something.
  const ordinary = await context.newPage();
  await ordinary.goto(witness.address.origin);
  await ordinary.evaluate(reachOut, witness.address);
  await Promise.all(context.pages().slice(1).map((other) => other.close()));
  assert(witness.seen.connections > 1 && witness.seen.datagrams > 0, JSON.stringify(witness.seen));
});

it("keeps markup and escape sequences as text, from the marketplace to the log", async () => {
  const icon = '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8" onload="alert(1)"><script>alert(2)</script></svg>';
  const description = `${MARKUP}\u001B[2J\u202Eend`;
  const manifest = { name: "loud", description, icon: "./icon.svg", interface: { displayName: "<h1>Loud</h1>" } };
  const others = Array.from({ length: 500 }, (_, number) => ({ id: `quiet-${number}`, source: "./loud" }));
  write("market", { "marketplace.json": { plugins: [...others, { id: "loud", description, source: "./loud" }] }, "loud/kimi.plugin.json": manifest, "loud/icon.svg": icon });
  await visit("marketplace");
  await sees("1–50 of 501");
  await page.getByRole("searchbox").fill("onerror");
  await sees(MARKUP);
  await press("Install loud");
  await sees(MARKUP, dialog);
  await confirm("Install");
  await page.getByRole("heading", { name: "<h1>Loud</h1>" }).waitFor();
  await sees(`${MARKUP}[2Jend`);
  assert.doesNotMatch(await main.textContent(), /\u202E/);
  assert.match(await main.locator("img").getAttribute("src"), /^data:image\/svg/);
  await visit("plugins/desk/log");
  await sees(`${MARKUP}\\u{1b}[31m`);
  assert.equal(await main.locator("img").count(), 0);
});

it("works by keyboard alone", async () => {
  const { keyboard } = page;
  const focused = () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
  async function tabTo(name) {
    for (let presses = 0; (await focused()) !== name; presses += 1) {
      assert(presses < 40, `Tab does not reach ${name}`);
      await keyboard.press("Tab");
    }
    assert.equal(await page.locator(":focus").evaluate((element) => getComputedStyle(element).outlineStyle), "solid");
  }
  await visit("plugins");
  await page.reload();
  await sees("3 plugins installed");
  await keyboard.press("/");
  await keyboard.type("loud");
  await tabTo("Use loud");
  await keyboard.press("Space");
  await sees("1 on in this workspace");
  assert.equal(await focused(), "Use loud");
  assert.equal(listed("loud").enabled, false);

  await keyboard.press("Shift+Tab");
  await keyboard.press("Enter");
  await sees("This copy");
  await tabTo("Remove…");
  await keyboard.press("Enter");
  await keyboard.press("Escape");
  await dialogGone();
  assert.equal(await focused(), "Remove…");
  await keyboard.press("Enter");
  await tabTo("Remove");
  await keyboard.press("Enter");
  await sees("2 plugins installed");
});

it("imports a conversation and reads it", async () => {
  const messages = Array.from({ length: 60 }, (_, number) => ({ role: number % 2 ? "assistant" : "user", text: `${MARKUP} turn ${number}.` }));
  const folder = write("exports", { "plan.json": { title: "The plan", messages }, "other.json": { title: "Another", messages: messages.slice(0, 2) } });
  await visit("history/import");
  await page.getByLabel("Tool").selectOption("custom");
  await page.getByLabel("Folder").fill(folder);
  await press("List conversations");
  await press("Import all…");
  await press("Import all");
  await sees("Imported 2 conversations", dialog);
  await confirm("Close");
  await page.getByRole("link", { name: "The plan" }).click();
  await sees(`${MARKUP} turn 0.`);
  await press("Later");
  await sees("turn 59.");
  assert.equal(json("history", "list").length, 2);
});

it("connects an adapter and binds a chat", async () => {
  await visit("chats");
  await press("Connect desk/bot");
  await sees("<b>Team</b>");
  await press("Bind team");
  await page.getByLabel("Session").fill("phone");
  await confirm("Bind");
  await sees("team → phone");
  assert.match(plugpen("im", "list"), /team.*phone/);
  await press("Unbind team from phone");
  await confirm("Unbind");
  await sees("No chat is bound");
});

it("makes an image with a media source, and shows it", async () => {
  const picture = join(write("pictures", { "pixel.png": Buffer.from(PIXEL, "base64") }), "pixel.png");
  plugpen("media", "sources", "add-script", "copy", "--kind", "image", "--trust", "--", "cp", picture, "{output}");
  await visit("media");
  await sees("not a sandbox");
  await press("Generate");
  await page.getByLabel("Prompt or text").fill("one pixel");
  await confirm("Start");
  await sees("Succeeded");
  assert.equal(await main.locator("img").evaluate((image) => image.decode().then(() => image.naturalWidth)), 1);
});
