// Package engine checks how Spark or Flink spreads the work of a write.
package engine
