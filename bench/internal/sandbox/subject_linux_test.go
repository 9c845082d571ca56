package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	"os"
	"strings"
	"time"
)

// subjectVariable makes the test binary a subject. Its arguments are steps, and it prints the outcome of each.
const subjectVariable = "SANDBOX_TEST_SUBJECT"

func actAsSubject(steps []string) {
	for _, step := range steps {
		verb, argument, _ := strings.Cut(step, " ")
		text, err := take(verb, argument)
		if err != nil {
			text = "failed: " + err.Error()
		}
		fmt.Println(strings.TrimSpace(text))
	}
}

func take(verb, argument string) (string, error) {
	switch verb {
	case "tcp", "unix":
		conn, err := net.DialTimeout(verb, argument, time.Minute)
		if err != nil {
			return "", err
		}
		text, err := io.ReadAll(conn)
		return string(text), err
	case "udp":
		to, _ := net.ResolveUDPAddr("udp", argument)
		conn, err := net.ListenUDP("udp4", nil)
		if err == nil {
			_, err = conn.WriteTo([]byte("plain"), to)
			_, _, _ = conn.WriteMsgUDP([]byte("message"), nil, to)
		}
		return "sent", err
	case "listen", "listen-unix":
		listener, err := net.Listen(map[string]string{"listen": "tcp", "listen-unix": "unix"}[verb], argument)
		if err == nil {
			go greet(listener, os.Getenv(subjectVariable))
		}
		return "listening", err
	case "any-port":
		listener, err := net.Listen("tcp", ":0")
		if err != nil {
			return "", err
		}
		go greet(listener, os.Getenv(subjectVariable))
		return take("tcp", listener.Addr().String())
	case "read":
		text, err := os.ReadFile(argument)
		return string(text), err
	case "write":
		return "written", os.WriteFile(argument, []byte("the subject's"), 0o600)
	case "mkdir":
		return "made", os.MkdirAll(argument, 0o755)
	case "hostname":
		return os.Hostname()
	case "exposed":
		return "none", CheckExposed(context.Background(), []int{5432})
	case "choose":
		// As on Ubuntu 24.04, no namespace of any use can be made from here on.
		if err := os.WriteFile("/proc/sys/user/max_mnt_namespaces", []byte("0"), 0); err != nil {
			return "", err
		}
		kind, _, err := Choose()
		return string(kind), err
	case "wait":
		time.Sleep(time.Hour)
	}
	return "", errors.ErrUnsupported
}

func greet(listener net.Listener, name string) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		_, _ = io.WriteString(conn, name)
		_ = conn.Close()
	}
}
