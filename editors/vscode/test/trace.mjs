// Reads a trace with the engine of Chrome's DevTools, and prints its slices and arrows. Usage: node trace.mjs FILE

import { readFileSync } from "node:fs";

globalThis.DOMRect ??= Object;
const { Handlers, Processor } = await import("@paulirish/trace_engine");
const { Meta, Samples, NetworkRequests, Renderer } = Handlers.ModelHandlers;
const processor = new Processor.TraceProcessor({ Meta, Samples, NetworkRequests, Renderer });
const events = JSON.parse(readFileSync(process.argv[2], "utf8")).traceEvents;
await processor.parse(events, {});
const nodes = [...processor.data.Renderer.entryToNode.values()].filter((node) => node.entry.ph === "X");

// Each end of an arrow belongs to the innermost slice around it.
const around = ({ pid, tid, ts }) =>
  nodes
    .filter(({ entry }) => entry.pid === pid && entry.tid === tid && entry.ts <= ts && ts < entry.ts + entry.dur)
    .sort((a, b) => b.depth - a.depth)[0].entry.name;
const head = (tail) => events.find((event) => event.ph === "f" && event.id === tail.id && event.ts >= tail.ts);
const flows = events.filter((event) => event.ph === "s").map((tail) => [around(tail), around(head(tail))]);
console.log(JSON.stringify({ slices: nodes.map((node) => [node.entry.name, node.parent?.entry.name ?? null]), flows: flows.sort() }));
