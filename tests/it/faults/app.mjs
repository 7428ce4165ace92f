// Greets a visitor. Before it answers a request, it asks the test what is to happen.
import fs from "node:fs";
import http from "node:http";

let isStalled = false;

http
  .createServer(async ({ url }, response) => {
    const order = await (await fetch(`${process.env.TEST_URL}${url}?${process.env.PROOFLOOP_COPY}`)).text();
    if (order === "exit") process.exit(1);
    isStalled ||= order === "stall";
    if (isStalled) return;
    if (url === "/") response.setHeader("content-type", "text/html").end(fs.readFileSync("index.html"));
    else if (url === "/page.js") response.end(fs.readFileSync("page.js"));
    else response.writeHead(order === "fail" ? 500 : 200).end(order === "fail" ? "" : "Hello");
  })
  .listen(process.env.PORT);
