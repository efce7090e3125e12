# Sourced by the scripts that make a folder which runs anywhere, with no root and no network. Needs Debian 12.
# They set `shipped` to that folder, and may set `library_prefix`, which goes before the name of each library in it.
# shellcheck shell=bash

shipped=''
library_prefix=''
binaries=()
size_limit=50000000
postgres_lib=lib/postgresql/15
postgres_share=share/postgresql/15
# The node's own, as its GPU runtime needs them to be.
system_libraries='^(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|util|stdc\+\+|gcc_s))\.so'

# Copies a program or library, and the libraries that it needs. Each finds those by its own RUNPATH: LD_LIBRARY_PATH
# would reach the GPU runtime and the compilers too. Those under the LGPL, such as libelf, must stay shared libraries,
# so that a user can replace them.
ship() {
  local from=$1 to=$2 name path
  install -D -m 755 "$from" "$to"
  strip --strip-unneeded "$to"
  patchelf --set-rpath "\$ORIGIN/$(realpath --relative-to="${to%/*}" "$shipped/lib")" "$to"
  binaries+=("$to")
  [[ $from == build/* ]] || ship_licence "$from"
  while read -r name _ path _; do
    [[ ! $name =~ $system_libraries ]] || continue
    [[ -z $library_prefix ]] || patchelf --replace-needed "$name" "$library_prefix$name" "$to"
    [[ ! -e $shipped/lib/$library_prefix$name ]] || continue
    ship "$path" "$shipped/lib/$library_prefix$name"
    [[ -z $library_prefix ]] || patchelf --set-soname "$library_prefix$name" "$shipped/lib/$library_prefix$name"
  done < <(ldd "$from" | grep -F ' => ')
}

ship_package_licence() {
  install -m 644 "/usr/share/doc/$1/copyright" "$shipped/licences/$1"
  dpkg-query -W -f '${Package} ${Version}, from source ${source:Package} ${source:Version}\n' "$1" >>"$shipped/licences/debian-packages.txt"
}

# dpkg knows some files by their name under /usr, and others by their name from before /lib was merged into it.
ship_licence() {
  local file owner
  file=$(realpath "$1")
  owner=$(dpkg-query -S "$file" 2>/dev/null || dpkg-query -S "${file#/usr}")
  ship_package_licence "${owner%%:*}"
}

ship_programs() {
  local program package
  for program in build/release/bin/tunefarm{,-keeper,-exec-*}; do ship "$program" "$shipped/bin/${program##*/}"; done
  # These are compiled in.
  for package in cppzmq-dev libcli11-dev nlohmann-json3-dev libboost-context-dev; do ship_package_licence "$package"; done
}

# PostgreSQL finds its own files only if they keep the places, relative to its programs, that they have under /usr.
ship_postgres() {
  local file
  for file in bin/{postgres,initdb} lib/{plpgsql,dict_snowball}.so; do
    ship "/usr/$postgres_lib/$file" "$shipped/postgres/$postgres_lib/$file"
  done
  mkdir -p "$shipped/postgres/$postgres_share/extension"
  cp -rL "/usr/$postgres_share"/{*.bki,*.sql,*.sample,*.txt,timezonesets,tsearch_data} "$shipped/postgres/$postgres_share"
  cp -L "/usr/$postgres_share"/extension/plpgsql* "$shipped/postgres/$postgres_share/extension"
}

newest_version_of() {
  objdump -p "${binaries[@]}" | grep -oP "\b$1_\K[0-9.]+" | sort -uV | tail -n 1
}

# The programs, PostgreSQL, the GPU check and the licences. Arguments are pairs of further files and their places.
ship_farm() {
  umask 022
  mkdir -p "$shipped"/{bin,lib,licences}
  ship_programs
  ship_postgres
  while (($#)); do
    ship "$1" "$shipped/$2"
    shift 2
  done
  cp -r --parents examples solvers docs scripts/gpu-check "$shipped"
  cp -rL /usr/share/common-licenses "$shipped/licences"
  sort -u -o "$shipped/licences/debian-packages.txt"{,}
}

# usage: deliver FILE PLACE
deliver() {
  local size
  size=$(stat -c %s "$1")
  if ((size >= size_limit)); then
    echo "${2##*/} has $size bytes; the limit is $size_limit" >&2
    exit 1
  fi
  mv "$1" "$2"
  echo "$PWD/$2"
  echo "$((size / 1000000)) MB; needs glibc $(newest_version_of GLIBC) and GLIBCXX_$(newest_version_of GLIBCXX)" >&2
}
