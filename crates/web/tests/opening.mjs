// For the benchmark's `page` case: prints the seconds from asking for a run's page until its change is on the screen.
//
// Its arguments are the folder of the pinned tools, Chromium's path, the address, and the words for the file count.

import { launch } from "./chromium.mjs";

const [tools, chromium, url, files] = process.argv.slice(2);
const browser = await launch(tools, chromium);
try {
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
  await page.goto(url);
  const isDrawn = (words) => {
    const inSight = [...document.querySelectorAll(".file")].filter(
      (it) => it.getBoundingClientRect().top < innerHeight,
    );
    const hasTotal = document.querySelector(".totals")?.textContent.startsWith(words);
    return hasTotal && inSight.length > 0 && inSight.every((file) => file.querySelector(".line")) && performance.now();
  };
  console.log((await (await page.waitForFunction(isDrawn, files)).jsonValue()) / 1000);
} finally {
  await browser.close();
}
