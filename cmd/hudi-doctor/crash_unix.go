//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"
	"syscall"
)

// abortOnCrash has a crash end the process with SIGABRT. Go would exit with 2, which here means a mistake in the command line.
func abortOnCrash() {
	if os.Getpid() == 1 {
		runAsChild()
	}
	if os.Getenv("GOTRACEBACK") != "crash" {
		_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}) // a core file would hold names and secrets
	}
	debug.SetTraceback("crash")
}

// runAsChild is for a container's first process, which cannot be ended by its own signal. It returns only if no child starts.
func runAsChild() {
	self, err := os.Executable()
	child := exec.Command(self, os.Args[1:]...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	// In a session of its own it gets a terminal's signals once, from here. A second would end it at once.
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err != nil || child.Start() != nil {
		return
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	go func() {
		for s := range signals {
			_ = child.Process.Signal(s) // it may have just ended
		}
	}()
	_ = child.Wait() // its status is passed on
	if status, ok := child.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		fmt.Fprintln(os.Stderr, "hudi-doctor:", status.Signal())
		os.Exit(128 + int(status.Signal()))
	}
	os.Exit(child.ProcessState.ExitCode())
}
