"""The explorer's pages. No route is a coroutine, so each runs in a thread and the API server goes on answering."""
