package hfile

// Find is Get for a key that may well be missing from a large file. Where the index leads to a block that starts before the key,
// it searches from there alone.
func (f *File) Find(key string) ([]byte, error) {
	offset, before := f.seek([]byte(key)), false
	if offset > 0 {
		_ = entries(f.blocks(offset, f.infoOffset, tailLength), func(first, _ []byte) error { // it always ends in an error
			before = string(first) < key
			return errPassed
		})
	}
	if !before {
		offset = 0
	}
	return search(f.blocks(offset, f.infoOffset, tailLength), key)
}
