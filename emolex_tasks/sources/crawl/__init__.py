"""The live services: one crawl loop, and a module per service that says how to ask for a page."""
