"""The backend's HTTP routes: GraphQL, its WebSocket, health checks and metrics."""
