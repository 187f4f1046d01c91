"""A store over HTTP, in a browser, and for the clients of timblserver."""
