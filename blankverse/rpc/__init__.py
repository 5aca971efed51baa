"""The gRPC client, and the wire forms that it shares with the gateway. Needs the `client` extra."""
