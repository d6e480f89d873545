"""The exports of particular programs, each turned into plain rows with one picture; start at `known`."""
