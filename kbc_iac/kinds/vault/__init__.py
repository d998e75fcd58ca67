"""The vault's project-wide variables. One file declares several, and each is a resource of its own."""
