"""The gRPC API over one `Completer`, whose parts are in process or remote."""
