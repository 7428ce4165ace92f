import { createServer } from "node:http";

createServer((_, response) => response.end("rates")).listen(3001);
