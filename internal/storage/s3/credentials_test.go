package s3

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/storagetest"
)

func TestNoCredentials(t *testing.T) {
	s := serve(t, nil)
	storagetest.Unsetenv(t, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
	wantReason(t, list(t, Config{}), errNoCredentials, "no AWS credentials were found")
	if len(s.seen()) > 0 {
		t.Error("an unsigned request was sent")
	}

	setFile(t, "AWS_CONFIG_FILE", `[profile keys]
aws_access_key_id = id
aws_secret_access_key = secret
[profile role]
source_profile = keys
role_arn = arn:aws:iam::123456789012:role/reader
[profile process]
credential_process = exit 1
[profile sso]
sso_start_url = https://example.invalid/start
sso_region = us-east-1
sso_account_id = 123456789012
sso_role_name = reader
`)
	s.inject(func(_ int, w http.ResponseWriter, r *http.Request) bool {
		return refuse(w, r, http.StatusForbidden, "AccessDenied")
	})
	for profile, text := range map[string]string{"role": "could not be assumed", "process": "credential_process", "sso": "aws sso login"} {
		wantReason(t, list(t, Config{Profile: profile}), errNoCredentials, text)
	}
}

func TestAProfileBeatsTheEnvironmentsKeys(t *testing.T) {
	s := serve(t, storagetest.Files{"t/file": nil})
	storagetest.Unsetenv(t, "AWS_REGION")
	setFile(t, "AWS_CONFIG_FILE", "[profile lake]\r\nregion = eu-north-1\r\n")
	setFile(t, "AWS_SHARED_CREDENTIALS_FILE", "[lake]\naws_access_key_id = lakeid\naws_secret_access_key = secret\n")
	must(t, list(t, Config{Profile: "lake"}))
	if got := s.seen()[0].Header.Get("Authorization"); !strings.Contains(got, "=lakeid/") || !strings.Contains(got, "/eu-north-1/") {
		t.Errorf("signed as %s", got)
	}
}

func TestAnEnvironmentFileWithCRLF(t *testing.T) {
	s := serve(t, storagetest.Files{"t/file": nil})
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_REGION", "AWS_ENDPOINT_URL_S3"} {
		t.Setenv(name, os.Getenv(name)+"\r")
	}
	must(t, list(t, Config{}))
	if got := s.seen()[0].Header.Get("Authorization"); !strings.Contains(got, "="+storagetest.AccessKey+"/") {
		t.Errorf("signed as %s", got)
	}
}

func TestKeysThatAreRotatedInAFileAreReloaded(t *testing.T) {
	s := serve(t, storagetest.Files{"t/file": nil})
	storagetest.Unsetenv(t, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
	setFile(t, "AWS_SHARED_CREDENTIALS_FILE", "")
	store := connect(t, Config{}).Store(bucket, "t")
	acceptOnly := func(id string) {
		s.inject(func(_ int, w http.ResponseWriter, r *http.Request) bool {
			return !strings.Contains(r.Header.Get("Authorization"), "="+id+"/") && refuse(w, r, http.StatusBadRequest, "ExpiredToken")
		})
	}
	rotate := func(id string) {
		acceptOnly(id)
		must(t, os.WriteFile(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"),
			[]byte("[default]\naws_access_key_id="+id+"\naws_secret_access_key=secret"), 0o600))
	}

	_, err := store.List(t.Context(), "")
	wantReason(t, err, errNoCredentials, "no AWS credentials")
	for _, id := range []string{"first", "second"} {
		rotate(id)
		_, err = store.List(t.Context(), "")
		must(t, err)
	}
	rotate("third")
	_, err = store.Stat(t.Context(), "file") // a refusal of HEAD has no error code
	must(t, err)

	acceptOnly("never written")
	_, err = store.List(t.Context(), "")
	wantReason(t, err, storage.ErrDenied, "has expired")
	if len(s.seen()) != 1 {
		t.Errorf("the same keys were sent %d times", len(s.seen()))
	}
}
