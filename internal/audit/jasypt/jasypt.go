// Package jasypt reads and writes the ENC(...) values of Gobblin's job files, which come from Jasypt 1.9's
// BasicTextEncryptor (PBEWithMD5AndDES) and StrongTextEncryptor (PBEWithMD5AndTripleDES).
//
//	Base64( salt: 8 bytes | CBC( UTF-8 text | PKCS#5 padding ) )
//
// Nothing in a value says which of the two made it, and nothing checks its integrity. Both are weak.
//
// The ciphers are the standard library's. The key derivation is written here because that library has neither PBES1
// nor the JDK's own variant of it for triple DES. The tests use values made by Jasypt itself.
package jasypt

import (
	"bytes"
	"crypto/cipher"
	"crypto/des"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Strength is one of Jasypt's two text encryptors.
type Strength bool

// The strengths.
const (
	Basic  Strength = false
	Strong Strength = true
)

const (
	saltBytes = 8
	rounds    = 1000
)

// The reasons why a value cannot be decrypted.
var (
	ErrMalformed = errors.New("it is not a value that Jasypt or hudi-doctor encrypt wrote: it may have been cut short")
	ErrWrongKey  = errors.New("the master password does not fit it")
)

// Encrypt returns the text that stands between the brackets of ENC(...).
func Encrypt(plain, master string, s Strength) (string, error) {
	if master == "" || strings.ContainsFunc(master, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", errors.New("a master password needs one or more characters, all of them printable ASCII, since Jasypt takes no others")
	}
	if !isText([]byte(plain)) {
		return "", errors.New("only UTF-8 text without control characters can be encrypted, since anything else is taken " +
			"for the result of a wrong key")
	}
	salt := make([]byte, saltBytes)
	_, _ = rand.Read(salt) // it cannot fail
	padding := des.BlockSize - len(plain)%des.BlockSize
	data := append([]byte(plain), bytes.Repeat([]byte{byte(padding)}, padding)...)
	cipher.NewCBCEncrypter(derive(master, salt, s)).CryptBlocks(data, data)
	return base64.StdEncoding.EncodeToString(slices.Concat(salt, data)), nil
}

// Decrypt tries each master password in turn. One in 200 wrong ones gives valid padding, so the result must also be text.
func Decrypt(value string, masters []string, s Strength) (string, error) {
	raw, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(value), ""), "="))
	if err != nil || len(raw) <= saltBytes || len(raw)%des.BlockSize != 0 {
		return "", ErrMalformed
	}
	data := make([]byte, len(raw)-saltBytes)
	for _, master := range masters {
		cipher.NewCBCDecrypter(derive(master, raw[:saltBytes], s)).CryptBlocks(data, raw[saltBytes:])
		padding := data[len(data)-1]
		plain, padded := bytes.CutSuffix(data, bytes.Repeat([]byte{padding}, int(padding)))
		if padded && padding >= 1 && padding <= des.BlockSize && isText(plain) {
			return string(plain), nil
		}
	}
	return "", ErrWrongKey
}

func isText(data []byte) bool {
	return utf8.Valid(data) && !bytes.ContainsFunc(data, func(r rune) bool {
		return unicode.IsControl(r) && !strings.ContainsRune("\t\n\r", r)
	})
}

// derive follows the JDK's com.sun.crypto.provider.PBES1Core.
func derive(master string, salt []byte, s Strength) (block cipher.Block, iv []byte) {
	if s == Basic {
		sum := md5.Sum(append([]byte(master), salt...))
		for range rounds - 1 {
			sum = md5.Sum(sum[:])
		}
		block, _ = des.NewCipher(sum[:8]) // only the length of a key can be wrong
		return block, sum[8:]
	}
	first, second := slices.Clone(salt[:4]), slices.Clone(salt[4:])
	if bytes.Equal(first, second) {
		slices.Reverse(first)
	}
	var key []byte
	for _, half := range [][]byte{first, second} {
		for range rounds {
			sum := md5.Sum(append(half, master...))
			half = sum[:]
		}
		key = append(key, half...)
	}
	block, _ = des.NewTripleDESCipher(key[:24])
	return block, key[24:]
}
