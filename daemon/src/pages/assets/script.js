// Keeps live pages up to date, and uploads files. Everything else works without it.
"use strict";

const main = document.querySelector("main");

// Replaces only the parts that changed, so that the others keep their focus and their scrolling.
function adopt(fresh) {
  const parts = [...fresh.children];
  parts.forEach((part, index) => {
    const shown = main.children[index];
    if (!shown) main.append(part);
    else if (!shown.isEqualNode(part)) shown.replaceWith(part);
  });
  while (main.children.length > parts.length) main.lastElementChild.remove();
  main.toggleAttribute("data-live", fresh.hasAttribute("data-live"));
}

async function refresh() {
  const answer = await fetch(location.href);
  if (!answer.ok) throw new Error(answer.statusText);
  adopt(new DOMParser().parseFromString(await answer.text(), "text/html").querySelector("main"));
}

async function follow() {
  for (let pause = 1000; main.hasAttribute("data-live"); ) {
    await new Promise((wake) => setTimeout(wake, pause));
    if (document.hidden || !getSelection().isCollapsed) continue;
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
