"""The store on an Elasticsearch or OpenSearch server. May import the contract, but not the other store."""
