"""What a store holds: documents, their index entries and the manifest. Imports no other stage."""
