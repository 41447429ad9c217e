// Usage: node sharp.mjs PEERS EFFORT RUNS IN OUT
// Fits IN as Staple would, and prints the milliseconds of each run but a first, which warms up.
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";

const [peers, effort, runs, source, target] = process.argv.slice(2);
const sharp = createRequire(`${peers}/`)("sharp");
sharp.cache(false);

const times = [];
for (let run = 0; run <= Number(runs); run++) {
  const began = performance.now();
  const webp = await sharp(source)
    .autoOrient()
    .resize({ width: 2000, height: 2000, fit: "inside" })
    .webp({ effort: Number(effort), quality: 82 })
    .toBuffer();
  times.push(performance.now() - began);
  writeFileSync(target, webp);
}
console.log(JSON.stringify(times.slice(1)));
