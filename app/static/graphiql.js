// A signed-in browser needs no header: its session cookie goes along.
const root = document.getElementById("graphiql");

ReactDOM.createRoot(root).render(
  React.createElement(GraphiQL, {
    fetcher: GraphiQL.createFetcher({ url: "/graphql", enableIncrementalDelivery: false }),
    defaultQuery: root.dataset.examples,
  }),
);
