// Keeps live pages up to date, and uploads files. Everything else works without it.
"use strict";

const main = () => document.querySelector("main");

// Replaces only what changed, so that the rest keeps its focus and its scrolling.
function adopt(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  const children = [...fresh.childNodes];
  const isAlike = shown.cloneNode().isEqualNode(fresh.cloneNode()) && shown.childNodes.length === children.length;
  if (isAlike) children.forEach((child, index) => adopt(shown.childNodes[index], child));
  else shown.replaceWith(fresh);
}

async function refresh() {
  const answer = await fetch(location.href);
  if (!answer.ok) throw new Error(answer.statusText);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  // A click or a selection would be lost with the element that it began on.
  if (!main().matches(":active") && getSelection().isCollapsed) adopt(main(), page.querySelector("main"));
}

async function follow() {
  for (let pause = 1000; main().hasAttribute("data-live"); ) {
    await new Promise((wake) => setTimeout(wake, pause));
    if (document.hidden) continue;
    const start = performance.now();
    document.getElementById("stale").hidden = await refresh().then(() => true, () => false);
    // A page that is costly to draw is asked for less often.
    pause = Math.min(Math.max(1000, 20 * (performance.now() - start)), 30000);
  }
}

async function upload(input) {
  const status = document.getElementById("upload-status");
  status.hidden = false;
  status.className = "notice busy";
  try {
    for (const file of input.files) {
      status.textContent = `Uploading ${file.name}…`;
      const target = `${input.dataset.folder}/${encodeURIComponent(file.name)}${location.search}`;
      const answer = await fetch(target, { method: "PUT", body: file });
      if (!answer.ok) throw new Error(await answer.text());
    }
    location.reload();
  } catch (error) {
    status.className = "notice bad";
    status.textContent = error.message;
    input.value = "";
  }
}

document.getElementById("upload")?.addEventListener("change", (event) => upload(event.target));
follow();
