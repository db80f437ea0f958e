#include "agent/diagnosis/explanation.h"

#include <glib.h>

typedef struct {
    const char *category;
    const char *english;
    const char *indonesian;
} Explanation;

/* The last entry also serves any category that is not listed. */
static const Explanation explanations[] = {
    {"connection",
     "A server could not be reached, or the connection to it broke. Check that the server is up "
     "and that its name, port, firewall and certificate are right. A rerun may help if the outage "
     "was brief.",
     "Server tidak dapat dihubungi, atau koneksinya terputus. Periksa apakah server aktif serta "
     "nama, port, firewall, dan sertifikatnya benar. Menjalankan ulang dapat membantu jika "
     "gangguannya hanya sebentar."},
    {"login",
     "A server refused the sign-in. Check whether the password or token has changed or expired, "
     "and whether the account is enabled and may open the database. A rerun will not help until "
     "that is fixed, and may lock the account.",
     "Server menolak login. Periksa apakah kata sandi atau token berubah atau kedaluwarsa, dan "
     "apakah akun aktif serta boleh membuka database. Menjalankan ulang tidak membantu sebelum "
     "itu diperbaiki, dan dapat mengunci akun."},
    {"permission",
     "The account that runs the load lacks a right that it needs. Check which account the job "
     "uses and what it may do with the object or folder. A rerun will not help until the right "
     "is granted.",
     "Akun yang menjalankan proses tidak memiliki hak akses yang diperlukan. Periksa akun yang "
     "dipakai job dan haknya atas objek atau folder tersebut. Menjalankan ulang tidak membantu "
     "sebelum hak itu diberikan."},
    {"timeout",
     "An operation took longer than it is allowed to. Check for blocking by other sessions, a "
     "slow query or more data than usual. A rerun may help when the server is less busy.",
     "Sebuah operasi melewati batas waktunya. Periksa apakah ada sesi lain yang memblokir, query "
     "yang lambat, atau data yang lebih banyak dari biasanya. Menjalankan ulang dapat membantu "
     "saat server tidak sibuk."},
    {"deadlock",
     "The load clashed with another session over the same data, and the database undid the "
     "load's work. Check what else uses these tables at that time. A rerun usually helps.",
     "Proses ini berebut data yang sama dengan sesi lain, sehingga database membatalkan "
     "pekerjaannya. Periksa proses lain yang memakai tabel ini pada waktu yang sama. Menjalankan "
     "ulang biasanya berhasil."},
    {"duplicate_key",
     "The load met the same key twice where it must be unique. Check the source for duplicates, "
     "and whether an earlier run already loaded these rows. A rerun will not help until the "
     "duplicates are gone.",
     "Proses menemukan kunci ganda padahal kunci itu harus unik. Periksa duplikat di data sumber, "
     "dan apakah baris ini sudah dimuat oleh proses sebelumnya. Menjalankan ulang tidak membantu "
     "sebelum duplikatnya dihapus."},
    {"null_violation",
     "A row has no value for a column that requires one. Check the source for empty values in "
     "that column, and that the column is mapped. A rerun will not help until the data or the "
     "mapping is fixed.",
     "Ada baris yang kosong pada kolom yang wajib diisi. Periksa nilai kosong pada kolom itu di "
     "data sumber, dan pastikan kolomnya sudah dipetakan. Menjalankan ulang tidak membantu "
     "sebelum data atau pemetaannya diperbaiki."},
    {"constraint",
     "A change broke a rule of the table, such as a reference to a row that does not exist. Check "
     "the rule that the error names, and whether related tables were loaded first. A rerun helps "
     "only once the data meets the rule.",
     "Sebuah perubahan melanggar aturan tabel, misalnya merujuk ke baris yang tidak ada. Periksa "
     "aturan yang disebut dalam pesan, dan apakah tabel terkait sudah dimuat lebih dulu. "
     "Menjalankan ulang baru membantu setelah data memenuhi aturan itu."},
    {"truncation",
     "A value is too long for its column, or has characters that the column cannot hold. Compare "
     "the longest source values with the column's size. A rerun will not help until the column "
     "is widened or the data is fixed.",
     "Ada nilai yang terlalu panjang untuk kolomnya, atau berisi karakter yang tidak dapat "
     "disimpan. Bandingkan nilai terpanjang di sumber dengan ukuran kolom. Menjalankan ulang "
     "tidak membantu sebelum kolom diperlebar atau datanya diperbaiki."},
    {"conversion",
     "A value does not fit the data type that it must become. Check the source for text in number "
     "or date columns, changed formats and numbers that are too large. A rerun will not help "
     "until the data or the type is fixed.",
     "Ada nilai yang tidak sesuai dengan tipe data tujuannya. Periksa apakah di sumber ada teks "
     "pada kolom angka atau tanggal, format yang berubah, atau angka yang terlalu besar. "
     "Menjalankan ulang tidak membantu sebelum data atau tipenya diperbaiki."},
    {"missing_object",
     "A table, view, procedure or database that the load uses was not found. Check whether it was "
     "renamed, dropped or never deployed, and that the connection points to the right database. "
     "A rerun will not help until it exists.",
     "Tabel, view, prosedur, atau database yang dipakai tidak ditemukan. Periksa apakah objek itu "
     "diganti nama, dihapus, atau belum dipasang, dan apakah koneksi mengarah ke database yang "
     "benar. Menjalankan ulang tidak membantu sebelum objek itu ada."},
    {"schema_change",
     "The columns of a source or destination are not what the load expects. Check for columns "
     "that were added, removed, renamed or given another type. A rerun will not help until the "
     "package and the table agree.",
     "Kolom di sumber atau tujuan tidak sesuai dengan yang diharapkan. Periksa kolom yang "
     "ditambah, dihapus, diganti nama, atau diubah tipenya. Menjalankan ulang tidak membantu "
     "sebelum paket dan tabel diselaraskan."},
    {"file",
     "A file is missing, in use or not in the expected format. Check that it arrived complete at "
     "the right path and that nobody has it open. A rerun may help once the file is ready.",
     "Sebuah file tidak ada, sedang dipakai, atau formatnya tidak sesuai. Periksa apakah file "
     "sudah tiba lengkap di lokasi yang benar dan tidak sedang dibuka. Menjalankan ulang dapat "
     "membantu setelah file siap."},
    {"driver",
     "A driver or component that the package needs is missing or does not suit this server. Check "
     "that it is installed in the right version, and whether the job runs as 32-bit or 64-bit. A "
     "rerun will not help until that is fixed.",
     "Driver atau komponen yang dibutuhkan paket tidak ada atau tidak cocok dengan server ini. "
     "Periksa apakah versi yang benar sudah terpasang, dan apakah job berjalan sebagai 32-bit "
     "atau 64-bit. Menjalankan ulang tidak membantu sebelum itu diperbaiki."},
    {"resource",
     "A server ran out of disk space, log space, memory or another limited resource. Check free "
     "space and what else was running at the time. A rerun may help once there is room again.",
     "Server kehabisan ruang disk, ruang log, memori, atau sumber daya lain. Periksa ruang yang "
     "tersisa dan proses lain yang berjalan saat itu. Menjalankan ulang dapat membantu setelah "
     "sumber daya tersedia kembali."},
    {"lookup",
     "A row has no match in the reference data. Check whether the reference table was loaded "
     "first, and whether the keys differ in case or spacing. A rerun helps once the missing "
     "reference rows exist.",
     "Ada baris yang tidak memiliki pasangan di data referensi. Periksa apakah tabel referensi "
     "sudah dimuat lebih dulu, dan apakah kuncinya berbeda huruf besar-kecil atau spasi. "
     "Menjalankan ulang membantu setelah baris referensinya tersedia."},
    {"script",
     "A script or an outside program that the load runs has failed. Check its own output, its "
     "input and any recent change to it. A rerun helps only if the fault was temporary.",
     "Skrip atau program luar yang dijalankan proses ini gagal. Periksa keluarannya, masukannya, "
     "dan perubahan terakhir padanya. Menjalankan ulang hanya membantu jika gangguannya "
     "sementara."},
    {"configuration",
     "A setting of the package, job or server is missing or wrong. Check the parameters, "
     "variables and connections, starting with whatever was deployed last. A rerun will not help "
     "until the setting is fixed.",
     "Ada pengaturan paket, job, atau server yang hilang atau salah. Periksa parameter, variabel, "
     "dan koneksi, mulai dari yang terakhir dipasang. Menjalankan ulang tidak membantu sebelum "
     "pengaturannya diperbaiki."},
    {"cancelled",
     "The run was stopped before it finished, by a person or by a shutdown. Find out who stopped "
     "it and why, and check for partly loaded data. A rerun should work if the stop was not meant "
     "to prevent it.",
     "Proses dihentikan sebelum selesai, oleh seseorang atau karena server dimatikan. Cari tahu "
     "siapa yang menghentikannya dan alasannya, lalu periksa data yang baru termuat sebagian. "
     "Menjalankan ulang seharusnya berhasil jika prosesnya memang boleh dilanjutkan."},
    /* In place of "cancelled", where the cause names the person. */
    {"stopped",
     "A person stopped the run before it finished. Ask them why, and check for partly loaded "
     "data. A rerun should work if the stop was not meant to prevent it.",
     "Seseorang menghentikan proses sebelum selesai. Tanyakan alasannya, lalu periksa data yang "
     "baru termuat sebagian. Menjalankan ulang seharusnya berhasil jika prosesnya memang boleh "
     "dilanjutkan."},
    /* In place of "other", for a failed step of a job that succeeded. */
    {"tolerated",
     "A step met a fault of no known kind, and the job is set to succeed without it. Check the "
     "step's history, and whether its work is missing. Whether a rerun will help is not known.",
     "Satu langkah mengalami gangguan yang jenisnya tidak diketahui, dan job diatur agar tetap "
     "berhasil tanpanya. Periksa riwayat langkah itu dan apakah ada pekerjaan yang terlewat. "
     "Belum diketahui apakah menjalankan ulang akan membantu."},
    {"business",
     "The package stopped because one of its own data checks failed. Read its message and check "
     "the source data that it points to. A rerun will not help until that data is corrected.",
     "Paket berhenti karena salah satu pemeriksaan datanya sendiri gagal. Baca pesannya dan "
     "periksa data sumber yang dimaksud. Menjalankan ulang tidak membantu sebelum data itu "
     "diperbaiki."},
    /* Also for a run that left no message, so it cannot point at one. */
    {"other",
     "The load failed with a fault of no known kind. Check its own log or the job history, and "
     "what has changed since the last good run. Whether a rerun will help is not known.",
     "Proses gagal, dan jenis gangguannya tidak diketahui. Periksa log proses itu sendiri atau "
     "riwayat job, serta apa yang berubah sejak proses terakhir yang berhasil. Belum diketahui "
     "apakah menjalankan ulang akan membantu."},
};

const char *explanation_for(const char *category, Language language)
{
    const Explanation *entry = explanations;
    const Explanation *last = &explanations[G_N_ELEMENTS(explanations) - 1];
    while (entry < last && g_strcmp0(entry->category, category) != 0)
        entry++;
    return language == LANGUAGE_INDONESIAN ? entry->indonesian : entry->english;
}
