// The pictures of camera sensors. Each is fetched after the last has come, and only while it is on the screen.

const { add, byId, keyedViews, pause, request, short } = await import(`./common.js${new URL(import.meta.url).search}`);

async function follow(canvas, path) {
  while (canvas.isConnected) {
    const { top, bottom } = canvas.getBoundingClientRect();
    if (!document.hidden && bottom > 0 && top < innerHeight) {
      try {
        const blob = await request("GET", `cameras/${encodeURIComponent(path)}`, undefined, (it) => it.blob());
        const picture = await createImageBitmap(blob);
        Object.assign(canvas, { width: picture.width, height: picture.height });
        canvas.getContext("2d").drawImage(picture, 0, 0);
        picture.close();
      } catch {
        // An old picture would be driven by as if it were new. The page's banner gives the cause.
        canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
        await pause(1000);
      }
    }
    await pause(100);
  }
}

const cameras = keyedViews(byId("cameras"), (path) => {
  const figure = add(byId("cameras"), "figure");
  const canvas = add(figure, "canvas", { role: "img", ariaLabel: `The view from ${short(path)}` });
  add(figure, "figcaption", { className: "faint", textContent: short(path) });
  follow(canvas, path);
});

export const showCameras = (state) => cameras(state.cameras, (path) => path);
