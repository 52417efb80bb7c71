"""The private web pages, which read everything through the GraphQL API."""
