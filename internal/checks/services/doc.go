// Package services checks pending instants and the table services: compaction, clustering, cleaning, archival and indexing.
package services
