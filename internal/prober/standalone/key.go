package standalone

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"go.yaml.in/yaml/v2"

	"github.com/peerwatch/peerwatch/internal/wire"
)

const keyName, epochName = "peer.key", "peer.epoch"

type keyFile struct {
	Version int `yaml:"version"`
	// Created, in Unix seconds, shows up a clock that has not been set.
	Created int64 `yaml:"created"`
	// PrivateKey is an Ed25519 seed.
	PrivateKey string `yaml:"privateKey"`
}

type identity struct {
	key     wire.Key
	created time.Time
}

func readKey(dir string) (identity, error) {
	path := filepath.Join(dir, keyName)
	in, err := os.Open(path)
	if err != nil {
		return identity{}, err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return identity{}, err
	}
	// Windows has no such modes: the directory's access list guards the key there.
	if mode := info.Mode().Perm(); mode&0o077 != 0 && runtime.GOOS != "windows" {
		return identity{}, fmt.Errorf("%s: mode %04o lets other users at the private key: run chmod 600 on it", path, mode)
	}
	var file keyFile
	err = decode(in, &file)
	if errors.Is(err, errNewer) {
		return identity{}, fmt.Errorf("%s: %w", path, err)
	}
	// The decoder's own words could quote the secret.
	seed, badSeed := base64.StdEncoding.DecodeString(file.PrivateKey)
	if err != nil || badSeed != nil || len(seed) != ed25519.SeedSize {
		return identity{}, fmt.Errorf("%s is damaged: restore it, or delete it and have the new key trusted", path)
	}
	return identity{wire.Key(ed25519.NewKeyFromSeed(seed)), time.Unix(file.Created, 0)}, nil
}

// ensureKey makes a key if there is none, and never replaces one.
func ensureKey(dir string, now time.Time) (identity, error) {
	if id, err := readKey(dir); !errors.Is(err, fs.ErrNotExist) {
		return id, err
	}
	file := keyFile{formatVersion, now.Unix(), base64.StdEncoding.EncodeToString(ed25519.PrivateKey(wire.NewKey()).Seed())}
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = save(dir, epochName, epochFile{Version: formatVersion}, placeNew)
	}
	if err == nil {
		err = save(dir, keyName, file, placeNew)
	}
	if err != nil {
		return identity{}, fmt.Errorf("stateDir: cannot make a key in %s: %w", dir, err)
	}
	return readKey(dir)
}

// placeNew lets the first of two racing processes win.
func placeNew(from, to string) error {
	if err := os.Link(from, to); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// save writes a file of mode 0600 that a power cut leaves whole or as it was.
func save[T keyFile | epochFile](dir, name string, content T, place func(from, to string) error) error {
	text, err := yaml.Marshal(content)
	if err != nil {
		return err
	}
	temporary, err := os.CreateTemp(dir, name+".*")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	_, err = temporary.Write(text)
	if err := errors.Join(err, temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	if err := place(temporary.Name(), filepath.Join(dir, name)); err != nil || runtime.GOOS == "windows" { // which cannot sync a directory
		return err
	}
	directory, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(directory.Sync(), directory.Close())
}
