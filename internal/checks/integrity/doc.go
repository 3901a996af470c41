// Package integrity checks that a table's properties, timeline, metadata table and data files are whole and agree.
package integrity
