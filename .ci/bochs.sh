#!/usr/bin/env bash
# Runs an x86-64 Linux program on an emulated CPU with AVX-512: bochs.sh PROGRAM [ARGUMENT...]
#
# It works as a Cargo runner. The guest gets no environment, and only the files that the arguments name. A boot takes
# about half a minute, and BOCHS_TIMEOUT (default 3600) limits the whole run, in seconds. BOCHS_CPU is `skylake`
# (the default) or `icelake`, which adds VBMI.
program=$(realpath "$1") caller=$PWD
shift
source "$(dirname "$0")/common.sh"
[[ $host == x86_64-* ]] || fail "the guest uses the host's kernel package and libraries, so the host must be x86-64"
case ${BOCHS_CPU:-skylake} in
    skylake) model=corei7_skylake_x feature=avx512bw ;;
    icelake) model=corei7_icelake_u feature=avx512vbmi ;;
    *) fail "BOCHS_CPU must be skylake or icelake" ;;
esac
apt_install bochs bochs-term bochsbios vgabios isolinux syslinux-common xorriso cpio
make_scratch
cd "$scratch"

kernel=$cache/vmlinuz
if [[ ! -f $kernel ]]; then
    alone apt-get update -qq
    apt-get download -qq "$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ { print $2 }')"
    dpkg-deb --fsys-tarfile linux-image*.deb | tar -x ./boot
    mv boot/vmlinuz-* "$kernel"
fi

mkdir -p guest/files disc/isolinux
cc -O -DFEATURE="\"$feature\"" -o guest/init "$root/.ci/bochs-init.c"
strip -o guest/program "$program"
ldd guest/init guest/program | grep -o '[[:space:]]/[^ ]*' | sort -u | xargs cp -L --parents -t guest
echo /program >guest/arguments
for argument; do
    if (cd "$caller" && [[ -f $argument ]] && cp --backup=numbered "$argument" "$scratch/guest/files/"); then
        argument=/files/${argument##*/}
    fi
    echo "$argument" >>guest/arguments
done
(cd guest && find . | cpio --quiet -o -H newc) >disc/initrd

cp "$kernel" disc/vmlinuz
cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 disc/isolinux/
echo "default /vmlinuz initrd=/initrd console=ttyS0,115200 quiet nokaslr mitigations=off" \
    "clearcpuid=xsaves,xsavec,pku,fsrm cryptomgr.notests" >disc/isolinux/isolinux.cfg
xorriso -as mkisofs -quiet -o disc.iso -b isolinux/isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table disc 2>/dev/null

cat >bochsrc <<END
megs: 1024
cpu: model=$model, ips=100000000, reset_on_triple_fault=0
romimage: file=/usr/share/bochs/BIOS-bochs-latest
vgaromimage: file=/usr/share/bochs/VGABIOS-lgpl-latest
display_library: term
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=serial.txt
clock: sync=none
speaker: enabled=0
sound: driver=dummy
panic: action=fatal
log: /dev/null
END
# Debian's build starts in its debugger: continue, and quit at power-off.
printf 'c\nq\n' >debugger
: >bochs.log
TERM=xterm timeout -s KILL "${BOCHS_TIMEOUT:-3600}" bochs -q -f bochsrc -rc debugger </dev/null >bochs.log 2>&1 &
emulator=$!
# Bochs draws its screen on a terminal of its own, and stalls in a long run unless something reads it.
while kill -0 "$emulator" 2>/dev/null; do
    if screen=$(grep -o -m 1 '/dev/pts/[0-9]*' bochs.log); then
        { stty -F "$screen" raw -echo && cat "$screen"; } >/dev/null 2>&1 || true
        break
    fi
    sleep 1
done
wait "$emulator" || true
[[ -f serial.txt ]] || fail "the guest printed nothing: $(tail -n 5 bochs.log)"
tr -d '\r' <serial.txt
grep -q '^guest status 0\b' serial.txt
