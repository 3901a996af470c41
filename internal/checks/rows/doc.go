// Package rows checks for rows that are lost, doubled or no longer readable.
package rows
