package s3

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/s3/keyspace"
)

// Store is a storage.Store for the keys under one prefix of a bucket.
type Store struct {
	storage.Counter
	*keyspace.Lister

	client *Client
	bucket string
	prefix string // empty, or ends in "/"
}

// Store returns the store whose root is the folder dir of a bucket. dir has no leading or trailing "/".
func (c *Client) Store(bucket, dir string) *Store {
	s := &Store{client: c, bucket: bucket}
	if dir != "" {
		s.prefix = dir + "/"
	}
	s.Lister = keyspace.New(func(ctx context.Context, q keyspace.Query) (keyspace.Page, error) {
		return s.listPage(ctx, q, nil)
	}, s.prefix, c.concurrency)
	return s
}

// Stat implements storage.Store.
func (s *Store) Stat(ctx context.Context, path string) (storage.File, error) {
	file := storage.File{Name: baseName(path)}
	if storage.IsFolderMarker(file.Name) {
		return storage.File{}, notAFile("stat", path)
	}
	r := &request{op: "stat", path: path, bucket: s.bucket, attempted: &s.Heads}
	err := s.client.do(ctx, r, func(ctx context.Context, inRegion func(*sdk.Options)) error {
		out, err := s.client.api.HeadObject(ctx, &sdk.HeadObjectInput{
			Bucket: &s.bucket, Key: new(s.prefix + path), RequestPayer: s.client.payer,
		}, inRegion)
		if err == nil {
			file.Size, file.ModTime = aws.ToInt64(out.ContentLength), aws.ToTime(out.LastModified)
		}
		return err
	})
	if err != nil {
		return storage.File{}, err
	}
	return file, nil
}

// Open implements storage.Store.
func (s *Store) Open(ctx context.Context, path string) (io.ReadCloser, int64, error) {
	body := &stream{ctx: ctx, store: s, path: path, end: -1}
	if err := body.open(); err != nil {
		return nil, 0, err
	}
	return body, body.end, nil
}

// ReadAt implements storage.Store.
func (s *Store) ReadAt(ctx context.Context, path string, p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, &storage.Error{Op: "read", Path: path, Reason: "the offset is negative"}
	}
	if len(p) == 0 {
		_, err := s.Stat(ctx, path)
		return 0, err
	}
	body := &stream{ctx: ctx, store: s, path: path, at: offset, end: offset + int64(len(p))}
	if err := body.open(); err != nil {
		if replyOf(err).status == http.StatusRequestedRangeNotSatisfiable {
			return 0, io.EOF
		}
		return 0, err
	}
	defer body.Close()
	n, err := io.ReadFull(body, p[:max(body.end-offset, 0)])
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func baseName(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

func notAFile(op, path string) error {
	return &storage.Error{Op: op, Path: path, Reason: "does not exist", Err: storage.ErrNotFound}
}

func isNotFound(err error) bool { return errors.Is(err, storage.ErrNotFound) }
