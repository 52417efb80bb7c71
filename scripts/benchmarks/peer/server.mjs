// PostGraphile on the cabinet's own tables. Usage: node server.mjs DATABASE_URL PORT
import { createServer } from "node:http";
import { postgraphile } from "postgraphile";
import { makePgService } from "postgraphile/adaptors/pg";
import { grafserv } from "postgraphile/grafserv/node";
import { PostGraphileAmberPreset } from "postgraphile/presets/amber";
import { makeV4Preset } from "postgraphile/presets/v4";

const [connectionString, port] = process.argv.slice(2);
const lean = { simpleCollections: "only", disableDefaultMutations: true, graphiql: false };
const peer = postgraphile({
  extends: [PostGraphileAmberPreset, makeV4Preset(lean)],
  pgServices: [makePgService({ connectionString, schemas: ["public"], pubsub: false })],
});

await peer.getSchema();
const server = createServer();
await peer.createServ(grafserv).addTo(server);
server.listen(Number(port), "127.0.0.1", () => console.log("Ready."));
