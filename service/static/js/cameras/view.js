// Cameras: what each one sees now, and whether it is being watched.

import { requestJson } from "../api.js";
import { connection } from "../connection.js";
import { arrange, byId } from "../dom.js";
import { keepDoing } from "../feedback.js";
import { CameraCard } from "./card.js";

const POLL_S = 0.5;
let cards = new Map();

export function enterCameras(_, signal) {
  // An old picture would make a camera that nobody watches look fine.
  const forget = () => cards.forEach((card) => card.showUnknown());
  connection.addEventListener("lost", forget, { signal });
  signal.addEventListener("abort", forget);
  keepDoing(byId("cameras-error"), POLL_S, signal, async () => {
    const cameras = await requestJson("cameras", { signal }).catch((error) => {
      forget();
      throw error;
    });
    cards = new Map(cameras.map(({ name }) => [name, cards.get(name) ?? new CameraCard(name)]));
    arrange(
      byId("camera-cards"),
      [...cards.values()].map(({ root }) => root),
    );
    byId("cameras-empty").hidden = cameras.length > 0;
    const refused = cameras[0]?.file_error;
    const notice = refused ? `The last change to the cameras file was refused, so the cameras run as before. ${refused}` : "";
    if (byId("cameras-file").textContent !== notice) byId("cameras-file").textContent = notice;
    for (const camera of cameras) cards.get(camera.name).show(camera);
    for (const card of cards.values()) await card.refreshPicture(signal);
  });
}
