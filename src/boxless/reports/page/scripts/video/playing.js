// The player, and the time that the whole page shows.
const player = byId("player");
let now = 0;
let canSeek = false; // until it can, the player stays at 0 whatever time the page shows
let stopAt = Infinity;

function show(time) {
  now = time;
  dispatchEvent(new Event("time"));
}

function scrub(time) {
  stopAt = Infinity;
  show(between(0, time, duration));
  if (canSeek) player.currentTime = now;
}

const rememberTime = () => putInAddress({ t: `${Number(now.toFixed(3))}` });

function seek(time) {
  scrub(time);
  rememberTime();
}

function playSpan({ start, end }) {
  seek(start);
  stopAt = end;
  player.play().catch(() => {}); // it was paused at once, or the page says that it cannot play
}

function follow() {
  if (player.paused) return;
  const isNewSecond = Math.floor(player.currentTime) !== Math.floor(now);
  show(player.currentTime);
  if (isNewSecond) rememberTime(); // browsers limit how often an address may change
  if (now >= stopAt) player.pause();
  requestAnimationFrame(follow);
}

// A server that cannot send part of a file, such as Python's, allows no seeking. A copy does.
async function playCopy() {
  byId("copying").hidden = false;
  try {
    const answer = await fetch(player.src);
    if (!answer.ok) throw new Error(answer.statusText);
    player.src = URL.createObjectURL(await answer.blob());
  } catch {
    byId("unseekable").hidden = false;
  }
  byId("copying").hidden = true;
}

function onceLoaded() {
  byId("spotlight").setAttribute("viewBox", `0 0 ${player.videoWidth} ${player.videoHeight}`);
  canSeek = player.seekable.length > 0 && player.seekable.end(0) > 0;
  if (canSeek && now) player.currentTime = now;
  if (!canSeek && player.src.startsWith("http")) playCopy();
}

function startPlayer() {
  player.onloadedmetadata = onceLoaded;
  player.onerror = () => (byId("unplayable").hidden = false);
  player.onplay = follow;
  player.onseeking = () => canSeek && show(player.currentTime);
  player.onseeked = () => canSeek && rememberTime();
  player.onpause = () => {
    stopAt = Infinity;
    rememberTime();
  };
  if (player.readyState) onceLoaded();
  if (player.error) player.onerror();
}

// On a phone, whatever gets the focus must come out from under the player.
new ResizeObserver(() => {
  document.documentElement.style.setProperty("--stage", `${byId("stage").offsetHeight}px`);
}).observe(byId("stage"));
