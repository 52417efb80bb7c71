// Asks the same questions with Apollo Client and with urql, and prints what each was told.

import { ApolloClient, ApolloLink, HttpLink, InMemoryCache, gql } from "@apollo/client";
import { GraphQLWsLink } from "@apollo/client/link/subscriptions";
import { Client, cacheExchange, fetchExchange, subscriptionExchange } from "@urql/core";
import { createClient } from "graphql-ws";
import { lastValueFrom } from "rxjs";
import WebSocket from "ws";

const url = `${process.env.TCAB_BACKEND_URL}/graphql`;
const headers = { Authorization: `Bearer ${process.env.TCAB_TOKEN}` };
const socket = createClient({
  url: url.replace("http", "ws"),
  connectionParams: headers,
  webSocketImpl: WebSocket,
});

// Each gives `{ data }`, or `{ code }` for the first error.
function apollo() {
  const link = ApolloLink.split(
    ({ operationType }) => operationType === "subscription",
    new GraphQLWsLink(socket),
    new HttpLink({ uri: url, headers }),
  );
  const client = new ApolloClient({ link, cache: new InMemoryCache() });
  const refused = (error) => ({ code: error.errors[0].extensions.code });
  return {
    query: (text) => client.query({ query: gql(text) }).catch(refused),
    mutate: (text) => client.mutate({ mutation: gql(text) }).catch(refused),
    subscribe: (text) => lastValueFrom(client.subscribe({ query: gql(text) })),
  };
}

function urql() {
  const forwardSubscription = (request) => ({
    subscribe: (sink) => ({ unsubscribe: socket.subscribe(request, sink) }),
  });
  const exchanges = [cacheExchange, fetchExchange, subscriptionExchange({ forwardSubscription })];
  const client = new Client({ url, exchanges, fetchOptions: { headers } });
  const told = ({ data, error }) => ({ data, code: error?.graphQLErrors[0].extensions.code });
  return {
    query: (text) => client.query(text).then(told),
    mutate: (text) => client.mutation(text).then(told),
    subscribe: (text) => new Promise((resolve) => client.subscription(text).subscribe(resolve)),
  };
}

async function ask({ query, mutate, subscribe }) {
  const run = `{
    run(id: "my-run") { id publication { id } reviews { verdicts { verdictId outcome } } }
  }`;
  await query(run);
  const { reviews, publication } = (await query(run)).data.run; // This comes from the cache.
  const written = await mutate(`mutation { skipRun(runId: "my-run") { id reviewCount } }`);
  const followed = await subscribe(
    `subscription { publicationProgress(ids: ["${publication.id}"]) { id status } }`,
  );
  return {
    outcomes: reviews.map(({ verdicts }) => verdicts.at(-1).outcome),
    reviewCount: written.data.skipRun.reviewCount,
    refused: (await mutate(`mutation { skipRun(runId: "none") { id } }`)).code,
    invalid: (await query("{ nothing }")).code,
    status: followed.data.publicationProgress.status,
  };
}

console.log(JSON.stringify({ apollo: await ask(apollo()), urql: await ask(urql()) }));
await socket.dispose();
