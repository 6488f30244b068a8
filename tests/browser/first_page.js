// Prints how many milliseconds each of some fresh tabs takes to draw the whole overview.
import { adminToken, launch, settled, url } from "./browser.js";

const TRIES = 5;

const browser = await launch();
for (let i = 0; i < TRIES; i++) {
  const page = await browser.newPage();
  await page.goto(`${url}/#token=${adminToken}`, { waitUntil: "commit" });
  await settled(page);
  console.log(await page.evaluate(() => document.querySelector("canvas") && performance.now()));
  await page.close();
}
await browser.close();
