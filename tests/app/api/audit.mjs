// Runs the audit of the GraphQL over HTTP specification, and prints each check's result.

import { auditServer } from "graphql-http";

const results = await auditServer({ url: `${process.env.TCAB_BACKEND_URL}/graphql` });
console.log(JSON.stringify(results.map(({ name, status, reason }) => ({ name, status, reason }))));
