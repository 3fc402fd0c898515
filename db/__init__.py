"""Tables, analyst views, bulk loading and the private server."""
