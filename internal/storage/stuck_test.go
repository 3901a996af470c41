package storage_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"hudidoctor/internal/storage"
)

func TestUnlessStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := storage.WithLimit(t.Context(), time.Now(), time.Minute)
		defer stop()
		late := func() (int, error) {
			time.Sleep(time.Minute + time.Second)
			return 7, nil
		}
		if got, err := storage.UnlessStuck(ctx, late); got != 7 || err != nil {
			t.Errorf("work that ended a little late gave %d, %v", got, err)
		}
		if got := storage.SpentLimit(ctx); got != time.Minute {
			t.Errorf("the spent limit is %v", got)
		}
		mount := make(chan int)
		defer close(mount)
		if _, err := storage.UnlessStuck(ctx, func() (int, error) { return <-mount, nil }); !errors.Is(err, storage.ErrStuck) {
			t.Errorf("work that hangs gave %v", err)
		}
		defer func() {
			if cause := fmt.Sprint(recover()); !strings.Contains(cause, "a bug") || !strings.Contains(cause, "stuck_test.go") {
				t.Errorf("the caller got the panic %q", cause)
			}
		}()
		_, _ = storage.UnlessStuck(ctx, func() (int, error) { panic("a bug") })
	})
}
