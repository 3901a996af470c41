package human

import "fmt"

// DidYouMean returns a question that names the known word nearest to a mistyped one, after a space, or "" if none is near.
func DidYouMean(word string, known []string) string {
	best, least := "", len(word)/3+2
	for _, candidate := range known {
		if d := Distance(word, candidate); d < least {
			best, least = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %s?)", best)
}

// Distance is the least number of bytes to insert, delete or change to turn a into b.
func Distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
